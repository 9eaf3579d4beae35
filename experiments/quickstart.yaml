# From nothing to a sealed report in about five minutes on two cores: a tiny model on small synthetic pages.
preset: compact

run: {corpus: "${folder}/data", forms: 600, gate: 0.5}

data:
  train: [{path: "${run.corpus}/train"}]
  dev: [{name: flat, path: "${run.corpus}/dev"}]
  cache: ${folder}/cache

model:
  inputs: {raster_side: 1152, long_side: 576, short_side: 448, square_side: 512, tokens: 192, text_bytes: 16}
  visual: {widths: [16, 32, 48, 64], depths: [1, 1, 1, 1], encoder_layers: 1, encoder_heads: 2}
  queries: {visual: 96, seeds: 48, free: 8}
  graph: {layers: 2, width: 48, heads: 2, feed_forward: 96, neighbours: 8, link_width: 16}

augment: {zoom: 0.1, structure_dropout: 0.12, tone: 0, scan: 0}

optimiser: {graph_rate: 4.0e-3, visual_rate: 6.0e-3, warmup_steps: 30, ema: 0.98}

trainer:
  epochs: 6
  steps_per_epoch: 100
  batch: 4
  threads: 1            # tensors this small gain little from a second, and the loader has the other core
  max_time: 300
  anneal_in_time: true  # a machine too slow for all the steps takes fewer, on a schedule that shrinks to fit
