---
talos_upgrade_answer_seconds: 600
talos_upgrade_health_seconds: 1200
talos_upgrade_autoscaled: false
