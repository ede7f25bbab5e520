network: { cidr: 10.0.0.0/16 }

firewall:
  ssh_from: [203.0.113.0/24]

pools:
  web:
    server_type: cx23
    location: nbg1
    image: debian-13
    placement_group: web
    subnet: 10.0.1.0/24
    cloud_config: { runcmd: [touch /run/made] }
    servers:
      a: { ip: 10.0.1.1 }
      b: { ip: 10.0.1.2, backups: true, volumes: { data: { size_gb: 10, format: xfs } } }

load_balancers:
  front:
    location: nbg1
    ip: 10.0.1.100
    public: true
    targets: [web-*]
    services:
      http: { listen_port: 80 }
