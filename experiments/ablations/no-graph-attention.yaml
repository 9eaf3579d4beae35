preset: full.yaml

model: {graph: {attention: false}}
