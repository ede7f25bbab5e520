name: Review

on: pull_request

concurrency:
  group: siteform-review-${{ github.event.pull_request.number }}
  cancel-in-progress: false

jobs:
  # Gets no secrets, so it also runs for pull requests from forks.
  check:
    runs-on: ${{ vars.SITEFORM_CHECK_RUNNER || 'docker' }}
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - run: npm ci
      - run: npx --no siteform check --format github
      - run: npx --no siteform synth

  # Plans the live sites whose output changed, and keeps one comment up to date. The runner needs Node and OpenTofu.
  plan:
    needs: check
    if: vars.SITEFORM_LIVE_SITES != '' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ${{ vars.SITEFORM_RUNNER || 'docker' }}
    steps:
      - uses: actions/checkout@v4
        with: { fetch-depth: 0, persist-credentials: false }
      - run: npm ci
      - run: npx --no siteform ci plan
        env:
          GITHUB_TOKEN: ${{ github.token }}
          SITEFORM_LIVE_SITES: ${{ vars.SITEFORM_LIVE_SITES }}
          SOPS_AGE_KEY: ${{ secrets.SOPS_AGE_KEY }}
          SITEFORM_ENV: ${{ secrets.SITEFORM_ENV }}
