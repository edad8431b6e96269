# A monitoring script that polls for ever. PowerShell compiles its hot script blocks and call sites as it goes.
while ($true) {
    $large = Get-ChildItem $PSHOME -Filter 'System.M*.dll' | Where-Object { $_.Length -gt 1kb } | Sort-Object Length
    $status = [pscustomobject]@{ Time = Get-Date; Files = $large.Count; Memory = (Get-Process -Id $PID).WorkingSet64 }
    $status | ConvertTo-Json | ConvertFrom-Json | ForEach-Object { "$($_.Files) files" } | Out-Null
    Start-Sleep -Milliseconds 500
}
