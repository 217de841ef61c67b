# What a build may change on a machine, and removal must put back. apt's lists and logs are not among it.
dpkg-query --show --showformat='${db:Status-Status} ${Package} ${Version}\n'
find /etc /opt /usr/local /usr/libexec -type f ! -name ld.so.cache ! -name '*.old' ! -path '/etc/firewalld/*' \
  ! -path '/etc/ufw/*' -exec md5sum {} + | sort -k2
find /etc/systemd -type l | sort
ls /usr/bin /usr/sbin /var/lib
ip -o link | cut -d: -f2
ip route
ss -Hlntu | awk '{print $1, $5}' | grep -v 127.0.0.11: | sort
iptables-save | grep -c KUBE || true
cat /proc/sys/net/ipv4/ip_forward
ps -eo comm= | grep -E 'kube|etcd|containerd|coredns' || true
ufw status
systemctl is-active firewalld || exit 0
for scope in '' --permanent; do firewall-cmd $scope --list-ports; firewall-cmd $scope --zone=trusted --list-sources; done
