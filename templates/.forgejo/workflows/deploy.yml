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

# Without this, Forgejo cancels a running deploy when main moves on.
concurrency:
  group: siteform-deploy
  cancel-in-progress: false

jobs:
  # Nothing is deployed until the repository variable names a site. The runner needs the tools that the sites need.
  deploy:
    if: vars.SITEFORM_LIVE_SITES != ''
    runs-on: ${{ vars.SITEFORM_RUNNER || 'docker' }}
    steps:
      - uses: actions/checkout@v4
        with: { fetch-depth: 0, persist-credentials: false }
      - run: npm ci
      - run: npx --no siteform ci deploy "$SITE" --allow-destroy "$ALLOW_DESTROY"
        env:
          SITE: ${{ inputs.site }}
          ALLOW_DESTROY: ${{ inputs.allow_destroy }}
          SITEFORM_LIVE_SITES: ${{ vars.SITEFORM_LIVE_SITES }}
          SOPS_AGE_KEY: ${{ secrets.SOPS_AGE_KEY }}
          SITEFORM_ENV: ${{ secrets.SITEFORM_ENV }}
          SITEFORM_SSH_KEY: ${{ secrets.SITEFORM_SSH_KEY }}
