jobcell-metrics(1)

# NAME

jobcell-metrics - show and export what cells use

# SYNOPSIS

*jobcell* _command_ [_options_]

# DESCRIPTION

These commands take no lock and change no cell, so no job waits for them. The
first three also show your jobs in the machine's queue.

# COMMANDS

*top* [*--once*] [*--json*] [*--interval* _DURATION_]
	Show what the live cells are using.

*history* [*--json* | *--csv*] [*--last* _N_] [*--user* _NAME_]
	List the cells that have ended, newest first.

*report* _ID_ [*--output* _FILE_]
	Write one HTML page with a cell's usage over time, its steps and its ending.
	Curves need *--sample* on the cell, a running collector, or the queue.

*usage* [*--since* _DATE_] [*--until* _DATE_] [*--json* | *--csv* | *--html*]
	Give each user's CPU, GPU and memory hours in the queue, by default for the
	last 30 days.

*metrics* [*--output* _FILE_]
	Print the node's figures in Prometheus's text format.

*collect*
	Sample every cell, write *MetricsFile* and send points to *InfluxUrl*, in
	the foreground. The unit jobcell-collect.service runs it.

# SEE ALSO

*jobcell*(1), *jobcell.conf*(5)
