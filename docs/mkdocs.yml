site_name: eigentile
docs_dir: ../build-docs/source
site_dir: ../build-docs/site
use_directory_urls: false
theme:
  name: material
  font: false
validation:
  anchors: warn
  omitted_files: warn
markdown_extensions:
  - pymdownx.superfences
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [../python]
          options:
            filters: ["!^_"]
            show_if_no_docstring: true
            show_root_heading: true
            show_source: false
nav:
  - README.md
  - Start:
      - docs/tutorial-python.md
      - docs/tutorial-cpp.md
      - docs/unedited.md
      - docs/concepts.md
      - docs/building.md
  - Interfaces:
      - docs/python.md
      - docs/pytorch.md
      - docs/api.md
      - docs/codelets.md
      - docs/batches.md
      - docs/matmul.md
      - docs/c-api.md
      - docs/command-line.md
      - docs/reference.md
  - Machines:
      - docs/budget.md
      - docs/sharing.md
      - docs/gpus.md
      - docs/mpi.md
  - Results:
      - docs/limits.md
      - docs/performance.md
      - docs/explain.md
  - The project:
      - docs/compatibility.md
      - CHANGELOG.md
      - docs/architecture.md
      - CONTRIBUTING.md
