from guards.weakening.compare import compare_files


def weakened(texts):
    return compare_files(texts).findings
