site_name: Oklahoma Gin
theme: readthedocs
use_directory_urls: false
validation:
  anchors: warn
nav:
  - README.md
  - install.md
  - Tutorials: [tutorials/train.md, tutorials/benchmark.md, tutorials/web-game.md]
  - The game: [rules.md, environment.md, simulator.md]
  - Train: [training.md, plugins.md, sweeps.md]
  - Benchmark: [players.md, outside-bots.md, arena.md, grading.md, analysis.md]
  - Export: [export.md, apps.md, playing.md, webassembly.md]
  - Look up:
      - results.md
      - glossary.md
      - formats.md
      - reference/commands.md
      - reference/settings.md
      - reference/encodings.md
      - reference/gin_env.md
      - reference/gin_agents.md
  - The project: [architecture.md, contributing.md]
