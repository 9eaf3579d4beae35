# wandb sweep tools/sweep.yaml, then wandb agent SWEEP_ID on each machine.
name: acromeld-compact
method: bayes
metric:
  name: dev/score
  goal: maximize
command:
  - acromeld-lab
  - train
  - compact
  - name=sweep-${oc.env:WANDB_RUN_ID}
  - log.wandb=online
  - export=false
  - trainer.epochs=12
  - ${args_no_hyphens}
parameters:
  optimiser.graph_rate: {distribution: log_uniform_values, min: 1.0e-4, max: 2.0e-3}
  optimiser.visual_rate: {distribution: log_uniform_values, min: 3.0e-4, max: 5.0e-3}
  optimiser.weight_decay: {distribution: log_uniform_values, min: 1.0e-3, max: 0.1}
  data.group_power: {values: [0.25, 0.5, 0.75, 1.0]}
  augment.structure_dropout: {distribution: uniform, min: 0.1, max: 0.5}
  loss.quality: {values: [1.0, 2.0, 4.0]}
early_terminate:
  type: hyperband
  min_iter: 3
