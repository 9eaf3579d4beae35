# A check of the whole `paper` model, on one core and a small canvas: it must fit a few real pages to an F1 of 0.95.
preset: paper

export: false

data:
  train: [{path: data/train}]
  dev: [{name: seen, path: "${data.train.0.path}"}]
  documents: 2
  augment: false

model:
  inputs: {long_side: 576, short_side: 448}
  graph: {dropout: 0}

loss: {relation: 1.0}

optimiser:
  graph_rate: 5.0e-4
  visual_rate: 1.0e-3
  backbone_rate: 2.0e-5
  warmup_steps: 15
  schedule: cosine
  frozen_backbone_epochs: 0
  ema: 0.9

trainer: {epochs: 6, steps_per_epoch: 100, batch: 1, threads: 1, patience: null}
