# Every part of the model, as small as it will go.
export: false
init: {pretrained: false}
data: {workers: 0}
model:
  inputs: {raster_side: 192, long_side: 128, short_side: 96, square_side: 128, tokens: 32, text_bytes: 8}
  visual: {widths: [8, 8, 8, 8], depths: [1, 1, 1, 1], encoder_layers: 0, encoder_heads: 1, drop_path: 0.1}
  queries: {visual: 16, seeds: 8, free: 4}
  graph: {layers: 1, width: 16, heads: 1, feed_forward: 16, dropout: 0.1, neighbours: 4, structure_layers: 1}
optimiser: {graph_rate: 1.0e-3, visual_rate: 2.0e-3, warmup_steps: 2, clip: 1.0e+6}
trainer: {epochs: 2, steps_per_epoch: 4, batch: 2, accelerator: cpu, precision: 32-true}
log: {every: 2, wandb: disabled}
