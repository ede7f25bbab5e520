name: Review

on: pull_request

permissions:
  contents: read

concurrency: siteform-review-${{ github.event.pull_request.number }}

jobs:
  # Gets no secrets, so it also runs for pull requests from forks.
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: actions/setup-node@v5
        with: { node-version: 22 }
      - run: npm ci
      - run: npx --no siteform check --format github
      - run: npx --no siteform synth

  # Plans the live sites whose output changed, and keeps one comment up to date.
  plan:
    needs: check
    if: vars.SITEFORM_LIVE_SITES != '' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ${{ vars.SITEFORM_RUNNER || 'ubuntu-latest' }}
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: actions/setup-node@v5
        with: { node-version: 22 }
      - uses: opentofu/setup-opentofu@v1
        with: { tofu_version: 1.11.5, tofu_wrapper: false }
      - name: Install sops
        if: hashFiles('**/*.sops.y*ml') != ''
        run: |
          command -v sops && exit
          curl -fsSL --create-dirs -o "$RUNNER_TEMP/bin/sops" \
            "https://github.com/getsops/sops/releases/download/v3.13.1/sops-v3.13.1.linux.$(dpkg --print-architecture)"
          chmod +x "$RUNNER_TEMP/bin/sops"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      - run: npm ci
      - run: npx --no siteform ci plan
        env:
          GITHUB_TOKEN: ${{ github.token }}
          SITEFORM_LIVE_SITES: ${{ vars.SITEFORM_LIVE_SITES }}
          SOPS_AGE_KEY: ${{ secrets.SOPS_AGE_KEY }}
          SITEFORM_ENV: ${{ secrets.SITEFORM_ENV }}
