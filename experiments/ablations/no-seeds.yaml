preset: full.yaml

model: {queries: {seeds: 0}}
