---
argument_specs:
  library:
    short_description: Another name for the role siteform
    options: {}
