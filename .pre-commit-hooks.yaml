# Both take the whole project in one run: what a file means depends on the files it imports.
- id: a2a-codemod
  name: Migrate a2a-sdk 0.3 code to 1.x
  entry: a2a-codemod .
  language: python
  types_or: [python, jupyter]
  pass_filenames: false

- id: a2a-audit
  name: Find silent hazards in a2a-sdk 1.x code
  entry: a2a-codemod --audit .
  language: python
  types_or: [python, jupyter]
  pass_filenames: false
