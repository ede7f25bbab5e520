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
      - name: Install sops
        if: hashFiles('**/*.sops.y*ml') != ''
        run: |
          command -v sops && exit
          curl -fsSL --create-dirs -o "$RUNNER_TEMP/bin/sops" \
            "https://github.com/getsops/sops/releases/download/v3.13.1/sops-v3.13.1.linux.$(dpkg --print-architecture)"
          chmod +x "$RUNNER_TEMP/bin/sops"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      - run: npm ci
      - run: npx --no siteform ci drift
        env:
          SITEFORM_LIVE_SITES: ${{ vars.SITEFORM_LIVE_SITES }}
          SOPS_AGE_KEY: ${{ secrets.SOPS_AGE_KEY }}
          SITEFORM_ENV: ${{ secrets.SITEFORM_ENV }}
