BEGIN TRANSACTION;
CREATE TABLE drain (reason TEXT);
CREATE TABLE families (id INTEGER PRIMARY KEY, token TEXT UNIQUE, submitted INT, user TEXT,  name TEXT, partition TEXT, account TEXT, comment TEXT, time_limit INT, throttle INT,  size INT, first INT, last INT, attached INT, cancel_if_doomed INT, requeue INT,  work_dir TEXT, output TEXT, error TEXT, spec BLOB);
INSERT INTO "families" VALUES(1,'0 1a2b237d9ed-79d5-833ec85c',1798286334446,'root','completed',NULL,NULL,NULL,0,0,1,-1,-1,0,1,0,'<work>','jobcell-%j.out',NULL,items(
  'user=0',
  'grace=-1',
  'variable=PATH=<programs>/slurm-compat:<programs>:/usr/sbin:/usr/bin:/sbin:/bin',
  'variable=HOME=<work>',
  'variable=JOBCELL_CONFIG=<sandbox>/jobcell.conf',
  'variable=JOBCELL_BASE_DIR=<base>',
  'variable=JOBCELL_STATE_DIR=<state>',
  'variable=JOBCELL_DATA_DIR=<data>',
  'variable=JOBCELL_NODE=n1',
  'argument=sh',
  'argument=-c',
  'argument=echo done',
  'work_dir=<work>',
  'output=jobcell-%j.out',
  'token=0 1a2b237d9ed-79d5-833ec85c',
  'name=completed',
  'umask=18',
  'cancel_if_doomed=1'));
INSERT INTO "families" VALUES(2,'0 1a2b237d9f3-79d6-a4a82aac',1798286334452,'root','failed',NULL,NULL,NULL,0,0,1,-1,-1,0,1,0,'<work>','jobcell-%j.out',NULL,items(
  'user=0',
  'grace=-1',
  'variable=PATH=<programs>/slurm-compat:<programs>:/usr/sbin:/usr/bin:/sbin:/bin',
  'variable=HOME=<work>',
  'variable=JOBCELL_CONFIG=<sandbox>/jobcell.conf',
  'variable=JOBCELL_BASE_DIR=<base>',
  'variable=JOBCELL_STATE_DIR=<state>',
  'variable=JOBCELL_DATA_DIR=<data>',
  'variable=JOBCELL_NODE=n1',
  'argument=sh',
  'argument=-c',
  'argument=exit 3',
  'work_dir=<work>',
  'output=jobcell-%j.out',
  'token=0 1a2b237d9f3-79d6-a4a82aac',
  'name=failed',
  'umask=18',
  'cancel_if_doomed=1'));
INSERT INTO "families" VALUES(3,'65534 1a2b237da07-79e6-4e399fdc',1798286334472,'nobody','running',NULL,NULL,NULL,0,0,1,-1,-1,0,1,0,'<work>','jobcell-%j.out',NULL,items(
  'user=65534',
  'grace=-1',
  'variable=PATH=<programs>/slurm-compat:<programs>:/usr/sbin:/usr/bin:/sbin:/bin',
  'variable=HOME=<work>',
  'variable=JOBCELL_CONFIG=<sandbox>/jobcell.conf',
  'variable=JOBCELL_BASE_DIR=<base>',
  'variable=JOBCELL_STATE_DIR=<state>',
  'variable=JOBCELL_DATA_DIR=<data>',
  'variable=JOBCELL_NODE=n1',
  'argument=sh',
  'argument=-c',
  'argument=touch $JOBCELL_ID.up; until [ -e $JOBCELL_ID.go ]; do sleep 0.03; done; ',
  'work_dir=<work>',
  'output=jobcell-%j.out',
  'token=65534 1a2b237da07-79e6-4e399fdc',
  'name=running',
  'umask=18',
  'cancel_if_doomed=1'));
INSERT INTO "families" VALUES(4,'0 1a2b237da0d-79e8-b4d68661',1798286334478,'root','requeued',NULL,NULL,NULL,0,0,1,-1,-1,0,1,1,'<work>','jobcell-%j.out',NULL,items(
  'user=0',
  'grace=-1',
  'variable=PATH=<programs>/slurm-compat:<programs>:/usr/sbin:/usr/bin:/sbin:/bin',
  'variable=HOME=<work>',
  'variable=JOBCELL_CONFIG=<sandbox>/jobcell.conf',
  'variable=JOBCELL_BASE_DIR=<base>',
  'variable=JOBCELL_STATE_DIR=<state>',
  'variable=JOBCELL_DATA_DIR=<data>',
  'variable=JOBCELL_NODE=n1',
  'argument=sh',
  'argument=-c',
  'argument=touch $JOBCELL_ID.up; until [ -e $JOBCELL_ID.go ]; do sleep 0.03; done; echo again',
  'work_dir=<work>',
  'output=jobcell-%j.out',
  'token=0 1a2b237da0d-79e8-b4d68661',
  'name=requeued',
  'umask=18',
  'append=1',
  'cancel_if_doomed=1',
  'requeue=1'));
INSERT INTO "families" VALUES(5,'0 1a2b237da14-79eb-ce892eb6',1798286334485,'root','ended',NULL,NULL,NULL,0,0,1,-1,-1,0,1,0,'<work>','jobcell-%j.out',NULL,items(
  'user=0',
  'grace=-1',
  'variable=PATH=<programs>/slurm-compat:<programs>:/usr/sbin:/usr/bin:/sbin:/bin',
  'variable=HOME=<work>',
  'variable=JOBCELL_CONFIG=<sandbox>/jobcell.conf',
  'variable=JOBCELL_BASE_DIR=<base>',
  'variable=JOBCELL_STATE_DIR=<state>',
  'variable=JOBCELL_DATA_DIR=<data>',
  'variable=JOBCELL_NODE=n1',
  'argument=sh',
  'argument=-c',
  'argument=touch $JOBCELL_ID.up; until [ -e $JOBCELL_ID.go ]; do sleep 0.03; done; exit 5',
  'work_dir=<work>',
  'output=jobcell-%j.out',
  'token=0 1a2b237da14-79eb-ce892eb6',
  'name=ended',
  'umask=18',
  'cancel_if_doomed=1'));
INSERT INTO "families" VALUES(6,'65534 1a2b237da27-79f8-4b8414c8',1798286334503,'nobody','waiting',NULL,NULL,NULL,3600000,0,1,-1,-1,0,1,0,'<work>','waiting-%j',NULL,items(
  'user=65534',
  'memory=67108864',
  'time=3600000',
  'grace=-1',
  'prolog=echo prolog',
  'epilog=echo epilog',
  'stage_in=input:/tmp/input',
  'stage_out=/tmp/result:result',
  'variable=PATH=<programs>/slurm-compat:<programs>:/usr/sbin:/usr/bin:/sbin:/bin',
  'variable=HOME=<work>',
  'variable=JOBCELL_CONFIG=<sandbox>/jobcell.conf',
  'variable=JOBCELL_BASE_DIR=<base>',
  'variable=JOBCELL_STATE_DIR=<state>',
  'variable=JOBCELL_DATA_DIR=<data>',
  'variable=JOBCELL_NODE=n1',
  'variable=WORD=it''s=é',
  'argument=sh',
  'argument=-c',
  'argument=id -u; pwd; umask; echo "$WORD" "$1"; cp /tmp/input /tmp/result',
  'argument=sh',
  'argument=two
lines',
  'work_dir=<work>',
  'output=waiting-%j',
  'token=65534 1a2b237da27-79f8-4b8414c8',
  'name=waiting',
  'umask=23',
  'cancel_if_doomed=1'));
INSERT INTO "families" VALUES(7,'0 1a2b237da2c-79f9-fb83be54',1798286334509,'root','dependent',NULL,NULL,NULL,0,0,1,-1,-1,0,1,0,'<work>','jobcell-%j.out',NULL,items(
  'user=0',
  'grace=-1',
  'variable=PATH=<programs>/slurm-compat:<programs>:/usr/sbin:/usr/bin:/sbin:/bin',
  'variable=HOME=<work>',
  'variable=JOBCELL_CONFIG=<sandbox>/jobcell.conf',
  'variable=JOBCELL_BASE_DIR=<base>',
  'variable=JOBCELL_STATE_DIR=<state>',
  'variable=JOBCELL_DATA_DIR=<data>',
  'variable=JOBCELL_NODE=n1',
  'argument=sh',
  'argument=-c',
  'argument=cat result',
  'work_dir=<work>',
  'output=jobcell-%j.out',
  'token=0 1a2b237da2c-79f9-fb83be54',
  'name=dependent',
  'dependency=afterok:6',
  'umask=18',
  'cancel_if_doomed=1'));
INSERT INTO "families" VALUES(8,'0 1a2b237da31-79fa-bcf64c4c',1798286334514,'root','doomed',NULL,NULL,NULL,0,0,1,-1,-1,0,1,0,'<work>','jobcell-%j.out',NULL,items(
  'user=0',
  'grace=-1',
  'variable=PATH=<programs>/slurm-compat:<programs>:/usr/sbin:/usr/bin:/sbin:/bin',
  'variable=HOME=<work>',
  'variable=JOBCELL_CONFIG=<sandbox>/jobcell.conf',
  'variable=JOBCELL_BASE_DIR=<base>',
  'variable=JOBCELL_STATE_DIR=<state>',
  'variable=JOBCELL_DATA_DIR=<data>',
  'variable=JOBCELL_NODE=n1',
  'argument=sh',
  'argument=-c',
  'argument=echo ran',
  'work_dir=<work>',
  'output=jobcell-%j.out',
  'token=0 1a2b237da31-79fa-bcf64c4c',
  'name=doomed',
  'dependency=afterok:5',
  'umask=18',
  'cancel_if_doomed=1'));
INSERT INTO "families" VALUES(9,'65534 1a2b237da38-79fc-2ead56a4',1798286334521,'nobody','array',NULL,NULL,NULL,0,1,3,2,6,0,1,0,'<work>','jobcell-%j.out',NULL,items(
  'user=65534',
  'grace=-1',
  'variable=PATH=<programs>/slurm-compat:<programs>:/usr/sbin:/usr/bin:/sbin:/bin',
  'variable=HOME=<work>',
  'variable=JOBCELL_CONFIG=<sandbox>/jobcell.conf',
  'variable=JOBCELL_BASE_DIR=<base>',
  'variable=JOBCELL_STATE_DIR=<state>',
  'variable=JOBCELL_DATA_DIR=<data>',
  'variable=JOBCELL_NODE=n1',
  'argument=sh',
  'argument=-c',
  'argument=mkdir alone && echo task $JOBCELL_TASK && rmdir alone',
  'work_dir=<work>',
  'output=jobcell-%j.out',
  'token=65534 1a2b237da38-79fc-2ead56a4',
  'name=array',
  'array=2-6:2%1',
  'umask=18',
  'cancel_if_doomed=1'));
INSERT INTO "families" VALUES(12,'65534 1a2b237da40-79fe-fbb7e7d1',1798286334529,'nobody','batch','short','lab','note',5400000,0,1,-1,-1,0,0,1,'<work>','%x-%j.out','%x-%j.err',items(
  'user=65534',
  'cpu=2000',
  'time=5400000',
  'grace=-1',
  'variable=JOBCELL_BASE_DIR=<base>',
  'variable=PWD=<work>',
  'variable=JOBCELL_DATA_DIR=<data>',
  'variable=HOME=<work>',
  'variable=JOBCELL_STATE_DIR=<state>',
  'variable=SHLVL=0',
  'variable=JOBCELL_CONFIG=<sandbox>/jobcell.conf',
  'variable=PATH=<programs>/slurm-compat:<programs>:/usr/sbin:/usr/bin:/sbin:/bin',
  'variable=JOBCELL_NODE=n1',
  'variable=_=<programs>/slurm-compat/sbatch',
  'variable=SLURM_SUBMIT_DIR=<work>',
  'variable=SLURM_SUBMIT_HOST=<machine>',
  'variable=SLURM_TASKS_PER_NODE=1',
  'variable=SLURM_CPUS_PER_TASK=2',
  'argument=an argument',
  'script=#!/bin/sh
#SBATCH -J batch -A lab -p short --comment=note -c 2 -t 90 -o %x-%j.out -e %x-%j.err
echo $SLURM_JOB_NAME $SLURM_JOB_ID $SLURM_JOB_ACCOUNT $SLURM_JOB_USER $SLURM_CPUS_PER_TASK "$1"
id -u >&2
',
  'work_dir=<work>',
  'output=%x-%j.out',
  'error=%x-%j.err',
  'token=65534 1a2b237da40-79fe-fbb7e7d1',
  'name=batch',
  'partition=short',
  'account=lab',
  'comment=note',
  'umask=18',
  'requeue=1',
  'speaks_slurm=1'));
INSERT INTO "families" VALUES(13,'0 1a2b237da46-7a00-c8587d19',1798286334535,'root','held',NULL,NULL,NULL,0,0,1,-1,-1,0,0,1,'<work>','slurm-%j.out',NULL,items(
  'user=0',
  'grace=-1',
  'variable=JOBCELL_BASE_DIR=<base>',
  'variable=PWD=<work>',
  'variable=JOBCELL_DATA_DIR=<data>',
  'variable=HOME=<work>',
  'variable=JOBCELL_STATE_DIR=<state>',
  'variable=SHLVL=0',
  'variable=JOBCELL_CONFIG=<sandbox>/jobcell.conf',
  'variable=PATH=<programs>/slurm-compat:<programs>:/usr/sbin:/usr/bin:/sbin:/bin',
  'variable=JOBCELL_NODE=n1',
  'variable=_=<programs>/slurm-compat/sbatch',
  'variable=SLURM_SUBMIT_DIR=<work>',
  'variable=SLURM_SUBMIT_HOST=<machine>',
  'variable=SLURM_TASKS_PER_NODE=1',
  'script=#!/bin/sh
echo released
',
  'work_dir=<work>',
  'output=slurm-%j.out',
  'token=0 1a2b237da46-7a00-c8587d19',
  'name=held',
  'umask=18',
  'hold=1',
  'requeue=1',
  'speaks_slurm=1'));
INSERT INTO "families" VALUES(14,'0 1a2b237da4c-7a01-c5b767f2',1798286334540,'root','rescue',NULL,NULL,NULL,0,0,1,-1,-1,0,0,1,'<work>','slurm-%j.out',NULL,items(
  'user=0',
  'grace=-1',
  'variable=JOBCELL_BASE_DIR=<base>',
  'variable=PWD=<work>',
  'variable=JOBCELL_DATA_DIR=<data>',
  'variable=HOME=<work>',
  'variable=JOBCELL_STATE_DIR=<state>',
  'variable=SHLVL=0',
  'variable=JOBCELL_CONFIG=<sandbox>/jobcell.conf',
  'variable=PATH=<programs>/slurm-compat:<programs>:/usr/sbin:/usr/bin:/sbin:/bin',
  'variable=JOBCELL_NODE=n1',
  'variable=_=<programs>/slurm-compat/sbatch',
  'variable=SLURM_SUBMIT_DIR=<work>',
  'variable=SLURM_SUBMIT_HOST=<machine>',
  'variable=SLURM_TASKS_PER_NODE=1',
  'script=#!/bin/sh
echo rescued
',
  'work_dir=<work>',
  'output=slurm-%j.out',
  'token=0 1a2b237da4c-7a01-c5b767f2',
  'name=rescue',
  'dependency=afternotok:5',
  'umask=18',
  'requeue=1',
  'speaks_slurm=1'));
INSERT INTO "families" VALUES(15,'0 1a2b237da51-7a02-a7600b41',1798286334546,'root','cancelled',NULL,NULL,NULL,0,0,1,-1,-1,0,1,0,'<work>','jobcell-%j.out',NULL,items(
  'user=0',
  'grace=-1',
  'variable=PATH=<programs>/slurm-compat:<programs>:/usr/sbin:/usr/bin:/sbin:/bin',
  'variable=HOME=<work>',
  'variable=JOBCELL_CONFIG=<sandbox>/jobcell.conf',
  'variable=JOBCELL_BASE_DIR=<base>',
  'variable=JOBCELL_STATE_DIR=<state>',
  'variable=JOBCELL_DATA_DIR=<data>',
  'variable=JOBCELL_NODE=n1',
  'argument=sh',
  'argument=-c',
  'argument=echo ran',
  'work_dir=<work>',
  'output=jobcell-%j.out',
  'token=0 1a2b237da51-7a02-a7600b41',
  'name=cancelled',
  'umask=18',
  'cancel_if_doomed=1'));
CREATE TABLE jobs (id INTEGER PRIMARY KEY AUTOINCREMENT, family INT, task INT, uid INT,  cpus INT, memory INT, gpus INT, scratch INT, span INT, state TEXT, blocks INT,  restarts INT DEFAULT 0, boot TEXT, cores TEXT, devices TEXT, wish TEXT, warned INT,  started INT, ended INT, exit_code INT, signal INT, peak_memory INT, note TEXT);
INSERT INTO "jobs" VALUES(1,1,-1,0,1,0,0,0,0,'COMPLETED',0,0,'<boot>',NULL,NULL,NULL,NULL,1798286334448,1798286334458,0,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(2,2,-1,0,1,0,0,0,0,'FAILED',0,0,'<boot>',NULL,NULL,NULL,NULL,1798286334452,1798286334464,3,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(3,3,-1,65534,1,0,0,0,0,'RUNNING',0,0,'<boot>',NULL,NULL,NULL,NULL,1798286334473,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(4,4,-1,0,1,0,0,0,0,'RUNNING',0,0,'<boot>',NULL,NULL,NULL,NULL,1798286334479,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(5,5,-1,0,1,0,0,0,0,'RUNNING',0,0,'<boot>',NULL,NULL,NULL,NULL,1798286334486,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(6,6,-1,65534,1,67108864,0,0,3601000,'PENDING',0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(7,7,-1,0,1,0,0,0,0,'PENDING',2,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(8,8,-1,0,1,0,0,0,0,'PENDING',2,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(9,9,2,65534,1,0,0,0,0,'PENDING',0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(10,9,4,65534,1,0,0,0,0,'PENDING',4,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(11,9,6,65534,1,0,0,0,0,'PENDING',4,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(12,12,-1,65534,2,0,0,0,5401000,'PENDING',0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(13,13,-1,0,1,0,0,0,0,'PENDING',1,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(14,14,-1,0,1,0,0,0,0,'PENDING',2,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(15,15,-1,0,1,0,0,0,0,'CANCELLED',0,0,NULL,NULL,NULL,NULL,NULL,NULL,1798286334550,NULL,NULL,NULL,NULL);
CREATE TABLE needs (family INT, kind TEXT, target INT, task INT);
INSERT INTO "needs" VALUES(7,'afterok',6,-1);
INSERT INTO "needs" VALUES(8,'afterok',5,-1);
INSERT INTO "needs" VALUES(14,'afternotok',5,-1);
CREATE TABLE waits (uid INTEGER PRIMARY KEY, last INT);
INSERT INTO "waits" VALUES(0,2);
CREATE INDEX ready ON jobs (uid, id) WHERE state = 'PENDING' AND blocks = 0;
CREATE INDEX running ON jobs (id) WHERE state = 'RUNNING';
CREATE INDEX unfinished ON jobs (family, id) WHERE ended IS NULL;
CREATE INDEX unfinished_of ON jobs (uid) WHERE ended IS NULL;
CREATE INDEX throttled ON jobs (family, id) WHERE ended IS NULL AND blocks & 4;
CREATE INDEX tasks ON jobs (family, task);
CREATE INDEX needs_of ON needs (family);
CREATE INDEX needs_on ON needs (target, task);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('jobs',15);
COMMIT;
PRAGMA user_version = 1;
