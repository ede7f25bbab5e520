---
argument_specs:
  node_files:
    short_description: Another name for the role siteform
    options: {}
