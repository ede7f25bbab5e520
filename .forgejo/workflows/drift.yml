name: Drift

on:
  schedule:
    - cron: "23 3 * * *"
  workflow_dispatch:

jobs:
  # Fails when a live site differs from its files. It changes nothing. The runner needs Node and OpenTofu.
  drift:
    if: vars.SITEFORM_LIVE_SITES != ''
    runs-on: ${{ vars.SITEFORM_RUNNER || 'docker' }}
    steps:
      - uses: actions/checkout@v4
        with: { fetch-depth: 0, persist-credentials: false }
      - run: npm ci
      - run: npx --no siteform ci drift
        env:
          SITEFORM_LIVE_SITES: ${{ vars.SITEFORM_LIVE_SITES }}
          SOPS_AGE_KEY: ${{ secrets.SOPS_AGE_KEY }}
          SITEFORM_ENV: ${{ secrets.SITEFORM_ENV }}
