#!/usr/bin/env bash
# Starts a one-node SLURM on the loopback address, for tests/workflow/test_slurm.py.
# Run it as root on a disposable Debian machine: it installs packages and writes /etc/slurm/slurm.conf.
set -euo pipefail

conf=/etc/slurm/slurm.conf
if [ -e "$conf" ] && ! grep -q '^ClusterName=epiclust$' "$conf"; then
    echo "$conf belongs to another cluster, and is left alone." >&2
    exit 1
fi
if ! command -v slurmctld >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends slurmctld slurmd slurm-client munge
fi

host=$(hostname -s)
mkdir -p /run/munge /var/spool/slurmctld /var/spool/slurmd
chown munge: /run/munge
# A job's srun looks for the configuration here, whatever SLURM_CONF says.
cat >"$conf" <<CONF
ClusterName=epiclust
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
StateSaveLocation=/var/spool/slurmctld
SlurmdSpoolDir=/var/spool/slurmd
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MinJobAge=43200
ReturnToService=2
NodeName=$host NodeAddr=127.0.0.1 CPUs=8 RealMemory=16000
PartitionName=main Nodes=ALL Default=YES State=UP
CONF

pgrep -x munged >/dev/null || runuser -u munge -- munged
pgrep -x slurmctld >/dev/null || slurmctld -c
pgrep -x slurmd >/dev/null || slurmd
timeout 60 srun true
sinfo
