name: Drift

on:
  schedule:
    - cron: "23 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # Fails when a live site differs from its files. It changes nothing.
  drift:
    if: vars.SITEFORM_LIVE_SITES != ''
    runs-on: ${{ vars.SITEFORM_RUNNER || 'ubuntu-latest' }}
    steps:
      - uses: actions/checkout@v5
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: actions/setup-node@v5
        with: { node-version: 22 }
      - uses: opentofu/setup-opentofu@v1
        with: { tofu_version: 1.11.5, tofu_wrapper: false }
      - run: npm ci
      - run: npx --no siteform ci drift
        env:
          SITEFORM_LIVE_SITES: ${{ vars.SITEFORM_LIVE_SITES }}
          SITEFORM_ENV: ${{ secrets.SITEFORM_ENV }}
