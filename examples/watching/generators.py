"""A generator is a frame that can wait."""


def tally(total):
    while True:
        total += yield total


account = tally(100)  # the body has not run
print(next(account))  # it parks at the yield
print(account.send(20))  # the yield gives 20
print(account.send(-5))
account.close()
