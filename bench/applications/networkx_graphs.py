"""Shortest paths, centrality, components and spanning trees with NetworkX."""

import networkx

graph = networkx.barabasi_albert_graph(3000, 4, seed=1)
for start, end, attributes in graph.edges(data=True):
    attributes["weight"] = 1 + (start * 31 + end * 17) % 23

print(sum(sum(networkx.single_source_dijkstra_path_length(graph, start).values()) for start in range(30)))
print(round(max(networkx.betweenness_centrality(graph, k=40, seed=1).values()), 6))
print(round(networkx.average_clustering(graph), 6), max(networkx.core_number(graph).values()))
print(networkx.minimum_spanning_tree(graph).size(weight="weight"))
print(networkx.number_strongly_connected_components(networkx.gnm_random_graph(20000, 40000, seed=1, directed=True)))
