---
argument_specs:
  kube_apply:
    short_description: Another name for the role siteform
    options: {}
