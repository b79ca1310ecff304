"""Method calls on classic and new-style classes, some of them through an unbound method or super()."""


class Account:
    def __init__(self, balance):
        self.balance = balance

    def deposit(self, amount):
        self.balance += amount

    def withdraw(self, amount):
        if self.can_pay(amount):
            self.balance -= amount
            return amount
        return 0

    def can_pay(self, amount):
        return amount <= self.balance


class Savings(Account):
    def withdraw(self, amount):
        return Account.withdraw(self, amount + 1)


class Ledger(object):
    def __init__(self):
        self.moved = 0

    def transfer(self, source, target, amount):
        paid = source.withdraw(amount)
        target.deposit(paid)
        self.record(paid)

    def record(self, amount):
        self.moved += amount


class AuditedLedger(Ledger):
    refusals = 0

    def record(self, amount):
        if amount:
            super(AuditedLedger, self).record(amount)
        else:
            self.refusals += 1


def main():
    accounts = [(Savings if number % 4 == 0 else Account)(1000) for number in range(64)]
    ledgers = [Ledger(), Ledger(), Ledger(), AuditedLedger()]
    for step in xrange(1500000):
        ledgers[step & 3].transfer(accounts[step % 61], accounts[step * 7 % 64], step % 90)
    print([ledger.moved for ledger in ledgers] + [ledgers[3].refusals])


main()
