class Node:
    pass


head = chain = None
for _ in range(600_000):
    node = Node()
    node.next, head, chain = head, node, [chain, (chain,)]
del head, node, chain
print("freed")
#| limits = { memory_mib = 1024 }
#| stdout = "freed\n"
