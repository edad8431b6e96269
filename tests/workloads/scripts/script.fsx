// An F# exception has no message, and F# interactive compiles each declaration into a dynamic assembly.
exception Stop

let firstSquareAbove limit =
    let mutable found = 0
    try
        for number in Seq.initInfinite id do
            found <- number * number
            if found > limit then raise Stop
        0
    with Stop -> found

printfn "%A" (List.map firstSquareAbove [ 10; 1000; 100000 ])
printfn "finished"
