# Reads the control file of a libFuzzer merge, and prints the inputs that cover the most within `budget` bytes. Seeds
# cost nothing, since the test makes them afresh.
NR == 1 { count = $1 }
NR > 2 && NR <= count + 2 { path[NR - 3] = $0 }
$1 == "STARTED" { size[$2] = $3 }
$1 == "FT" { features[$2] = $0 }

function gain(input, take,    list, n, i, fresh) {
    n = split(features[input], list)
    for (i = 3; i <= n; i++) {
        fresh += !(list[i] in covered)
        if (take) covered[list[i]]
    }
    return fresh
}

END {
    for (input in features) if (path[input] ~ /\/seed-[0-9]+$/) gain(input, 1)
    do {
        best = -1
        most = 0
        for (input = 0; input < count; input++) {
            worth = size[input] <= budget ? gain(input, 0) / (size[input] + 100) : 0
            if (worth > most) { best = input; most = worth }
        }
        if (best >= 0) { gain(best, 1); budget -= size[best]; print path[best] }
    } while (best >= 0)
}
