def test_the_demo_loses_a_persons_work_and_brings_it_back(make_repo):
    done = make_repo().guards("demo", timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    story = done.stdout.partition("An agent throws away")[2]
    assert "A copy is kept" in story
    assert "goblin.hp: 60 -> 45" in story
    assert "Restored ideas.txt" in story
    assert "ideas.txt  by human" in story
