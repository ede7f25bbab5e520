---
dependencies: [siteform]
