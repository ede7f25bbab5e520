#!/bin/sh
# What the stand-in mirror serves as the k3s binary. The mirror fills the version in.
version='@VERSION@'
case $1 in
  --version) printf 'k3s version %s (0123abcd)\ngo version go1.25.1\n' "$version" ;;
  kubectl)
    shift
    KUBECONFIG=${KUBECONFIG:-/etc/rancher/k3s/k3s.yaml} exec /opt/k3s-stand-in/kubectl "$@"
    ;;
  crictl)
    ctr='/srv/runtime/ctr --address /run/k3s/containerd/containerd.sock --namespace k8s.io images'
    case "$2 $#" in
      'inspecti 4') $ctr list --quiet | grep -qxF "$4" ;;
      'pull 3') $ctr pull "$3" >/dev/null && echo "Image is up to date for $3" ;;
      *) echo "No help topic for '$2'" >&2 && exit 3 ;;
    esac
    ;;
  server | agent | etcd-snapshot)
    exec python3 /opt/k3s-stand-in/daemon.py "$version" "$@"
    ;;
  *) echo "No help topic for '$1'" >&2 && exit 3 ;;
esac
