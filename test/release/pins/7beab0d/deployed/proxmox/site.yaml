format: 1
timezone: Europe/Berlin
ssh_keys:
  - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIJ9EuCSNVPB0b1vXWdwT8ArJZ2eUVmswjvAvUmGhvRRL admin@example.org
