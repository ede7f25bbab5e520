name: Deploy

on:
  push:
    branches: [main]
  workflow_dispatch:
    inputs:
      site:
        description: The site to deploy. Left empty, every live site.
        type: string
      allow_destroy:
        description: Machines and volumes that may be destroyed, separated by spaces.
        type: string

permissions:
  contents: read

env:
  # Nothing is deployed until this repository variable names a site.
  SITEFORM_LIVE_SITES: ${{ vars.SITEFORM_LIVE_SITES }}

jobs:
  sites:
    if: vars.SITEFORM_LIVE_SITES != ''
    runs-on: ubuntu-latest
    outputs:
      sites: ${{ steps.list.outputs.sites }}
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: actions/setup-node@v5
        with: { node-version: 22 }
      - run: npm ci
      - id: list
        run: npx --no siteform ci sites "$SITE" >> "$GITHUB_OUTPUT"
        env:
          SITE: ${{ inputs.site }}

  deploy:
    needs: sites
    strategy:
      fail-fast: false
      matrix:
        site: ${{ fromJSON(needs.sites.outputs.sites) }}
    concurrency: siteform-deploy-${{ matrix.site }}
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
      - run: npx --no siteform ci deploy "$SITE" --allow-destroy "$ALLOW_DESTROY"
        env:
          SITE: ${{ matrix.site }}
          ALLOW_DESTROY: ${{ inputs.allow_destroy }}
          SOPS_AGE_KEY: ${{ secrets.SOPS_AGE_KEY }}
          SITEFORM_ENV: ${{ secrets.SITEFORM_ENV }}
          SITEFORM_SSH_KEY: ${{ secrets.SITEFORM_SSH_KEY }}
