SPAWN_RADIUS = 10


def turns_back_at(zone_edge, led_to):
    """How far from its spawn a mob follows a player."""
    if zone_edge is not None:
        return min(led_to, zone_edge)
    return min(led_to, SPAWN_RADIUS)
