preset: full.yaml

seed: 1
