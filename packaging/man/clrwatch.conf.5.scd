clrwatch.conf(5)

# NAME

clrwatch.conf - settings and alert rules of clrwatch

# DESCRIPTION

*clrwatch.service* reads _/etc/clrwatch/clrwatch.conf_; *clrwatch serve* reads
the file of its *--config*. The file has sections in brackets, lines of
_key_ = _value_, and comments that begin with #. A flag overrides the file.

A DURATION is a number with a unit, such as 500ms, 30s, 10m or 1h. A SIZE takes
K, M or G, in powers of 1024.

*clrwatch check-config* checks a file. *systemctl reload clrwatch* checks and
applies it; the log names each changed setting that needs a restart instead.

# SETTINGS
@REFERENCE@

# RULES

A section *[rule* _NAME_*]* changes an alert rule. The rules and their keys are
in the comments of the default file, of which _/usr/share/clrwatch/_ holds a
copy.

# SEE ALSO

*clrwatch*(1)
