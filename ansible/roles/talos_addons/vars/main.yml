---
_talos_addons_cilium_kinds:
  - ciliumloadbalancerippools.cilium.io
  - ciliuml2announcementpolicies.cilium.io
