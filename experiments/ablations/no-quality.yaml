preset: full.yaml

model: {graph: {quality: false}}
