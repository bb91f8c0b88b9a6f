# shellcheck shell=bash disable=SC2034
# How jobs are run. A cmd.sh in the folder where you stand is read after this one.
#
#   run.py                      on this machine
#   slurm.py --mem 4G           on Slurm; other options, such as --partition, go to sbatch
#   run.pl, queue.pl, slurm.pl  Kaldi's own, with their conf/queue.conf or conf/slurm.conf

train_cmd=run.py

# For the Siamese network, if it should differ from train_cmd:
# cuda_cmd="slurm.py --mem 8G --gpu 1 --partition gpu"
