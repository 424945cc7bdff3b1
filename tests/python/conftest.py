"""What every test starts from."""

import signal


def pytest_configure():
    """Makes Ctrl-C work, however pytest was started.

    A script's background jobs (`make test &`) inherit an ignored SIGINT, which Python leaves so
    and passes on. A handler serves the tests in this process, and becomes the default disposition
    in every program that they start.
    """
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
