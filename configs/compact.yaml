# The shipped model: small enough to run, and to learn, on two CPU cores. Its sizes are the defaults of `model`.
data:
  train: [{path: data/train}]
  dev: [{name: flat, path: data/dev}]

optimiser:
  graph_rate: 5.0e-4
  visual_rate: 2.0e-3
  weight_decay: 0.02
  clip: 1.0
  warmup_steps: 200
  final_ratio: 0.02
  ema: 0.999

trainer:
  batch: 8
