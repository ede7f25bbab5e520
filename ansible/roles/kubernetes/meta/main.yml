---
# Another name for the role siteform, which users' roles may depend on.
dependencies: [siteform]
