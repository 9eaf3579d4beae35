# The shipped model, trained on its own ensemble's labels for your flat PDFs. See docs/data.md.
#   acromeld-lab pseudo-label FOLDER cache/pseudo-labels
#   acromeld-lab train experiments/self-training.yaml
preset: compact

init: {weights: shipped, take_model: true}

data:
  train:
    - {path: cache/pseudo-labels, share: 1}
    - {path: data/train, share: 2}  # true labels, which keep the model from drifting after its own errors
  dev: [{name: flat, path: data/dev}]
  signature_captions: true  # as the shipped weights were trained, or they would unlearn signature lines
  signature_weight: 1.0

optimiser: {graph_rate: 1.0e-4, visual_rate: 2.0e-4, warmup_steps: 50, ema: 0.995}

trainer: {epochs: 4, steps_per_epoch: 250}
