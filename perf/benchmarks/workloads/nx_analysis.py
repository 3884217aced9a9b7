"""Find routes, a spanning tree, central nodes and communities in a weighted small-world graph.
Needs: networkx==3.7
"""

import hashlib

import networkx as nx

GRAPH = nx.connected_watts_strogatz_graph(400, 6, 0.1, seed=2)
nx.set_edge_attributes(GRAPH, {(u, v): 1 + (u * 7 + v * 13) % 9 for u, v in GRAPH.edges}, "weight")


def work():
    routes = [nx.dijkstra_path(GRAPH, source, 399 - source) for source in range(0, 200, 10)]
    tree = nx.minimum_spanning_tree(GRAPH)
    centrality = nx.betweenness_centrality(GRAPH, k=20, seed=1)
    communities = nx.community.louvain_communities(GRAPH, seed=1)
    result = (
        routes,
        tree.size("weight"),
        max(centrality, key=centrality.get),
        sorted(map(sorted, communities)),
        round(nx.average_clustering(GRAPH), 9),
    )
    return hashlib.sha256(repr(result).encode()).hexdigest()[:16]


if __name__ == "__main__":
    print(work())
