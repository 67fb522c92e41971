# From "Perft Results" in the Chess Programming Wiki.
- {state: &start "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1", depth: 1, count: 20}
- {state: *start, depth: 2, count: 400}
- {state: *start, depth: 3, count: 8902}
- {state: *start, depth: 4, count: 197281}
- {state: *start, depth: 5, count: 4865609, deep: true}
- {state: "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1", depth: 3, count: 97862}
- {state: "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1", depth: 4, count: 43238}
- {state: "r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1", depth: 3, count: 9467}
- {state: "rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ - 1 8", depth: 2, count: 1486}
