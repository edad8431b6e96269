# PowerShell leaves loops and functions by exceptions, compiles hot script blocks and resolves assemblies itself.
function Find-Square($limit) { 1..1000 | ForEach-Object { if ($_ * $_ -gt $limit) { throw "$($_ * $_)" } } }

foreach ($limit in 10, 1000, 100000) { try { Find-Square $limit } catch { $_.Exception.Message } }
try { throw [Exception]::new() } catch { $_.Exception.GetType().Name }
try { [Reflection.Assembly]::Load('Absent') } catch { $_.Exception.InnerException.GetType().Name }
class Point { [int] $X }
1..50 | ForEach-Object { [Point]@{ X = $_ } } | ConvertTo-Json | ConvertFrom-Json | Measure-Object X -Sum | ForEach-Object Sum
'finished'
