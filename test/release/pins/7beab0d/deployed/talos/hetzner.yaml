network: { cidr: 10.1.0.0/16 }

firewall:
  talos_api_from: [203.0.113.0/24]
  kube_api_from: [203.0.113.0/24]

pools:
  edge:
    server_type: cx23
    location: nbg1
    subnet: 10.1.0.0/24
    servers:
      cp: { ip: 10.1.0.11 }
