"""The actor engine and the compiled engine, which map shoe ranges to tallies."""
