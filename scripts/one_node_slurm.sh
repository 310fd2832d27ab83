#!/bin/sh
# Start a one-node Slurm on loopback, as root, on a throwaway Debian machine.
set -eu
if [ -e /etc/slurm/slurm.conf ]; then
    echo "/etc/slurm/slurm.conf exists, and is left alone." >&2
    exit 1
fi
apt-get install --yes slurmctld slurmd slurm-client munge
host=$(hostname -s)
cat >/etc/slurm/slurm.conf <<EOF
ClusterName=naismith
SlurmUser=root
SlurmctldHost=$host(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=/var/spool/slurmctld
SlurmdSpoolDir=/var/spool/slurmd
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
NodeName=$host NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000
PartitionName=test Nodes=ALL Default=YES State=UP
EOF
mkdir -p /var/spool/slurmctld /var/spool/slurmd
install -d -o munge /run/munge
runuser -u munge munged
slurmctld
slurmd
