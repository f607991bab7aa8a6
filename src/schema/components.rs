//! Groups types that refer to each other, so that a fact about all that a type reaches can be
//! worked out once for each group.

/// The strongly connected components of a graph.
pub(super) struct Components {
    /// Each comes after all those that it reaches.
    pub(super) members: Vec<Vec<usize>>,
    /// For each vertex, the index of its component.
    pub(super) index: Vec<usize>,
}

impl Components {
    /// The path-based algorithm, with no recursion, since a chain of names can outgrow any stack.
    pub(super) fn of(successors: &[Vec<usize>]) -> Self {
        const UNSET: usize = usize::MAX;
        let mut found = Self { members: Vec::new(), index: vec![UNSET; successors.len()] };
        // The vertices that have no component yet, and the places there at which one may start.
        let (mut open, mut starts) = (Vec::new(), Vec::new());
        let mut places = vec![UNSET; successors.len()];
        let mut path = Vec::new();
        for root in 0..successors.len() {
            if places[root] == UNSET {
                path.push((root, successors[root].iter()));
            }
            while let Some(&mut (vertex, ref mut unvisited)) = path.last_mut() {
                if places[vertex] == UNSET {
                    places[vertex] = open.len();
                    starts.push(open.len());
                    open.push(vertex);
                }
                match unvisited.find(|&&next| found.index[next] == UNSET) {
                    Some(&next) if places[next] == UNSET => {
                        path.push((next, successors[next].iter()));
                    }
                    Some(&next) => {
                        starts.truncate(starts.partition_point(|&at| at <= places[next]))
                    }
                    None => {
                        if let Some(start) = starts.pop_if(|start| *start == places[vertex]) {
                            found.add(open.split_off(start));
                        }
                        path.pop();
                    }
                }
            }
        }
        found
    }

    fn add(&mut self, members: Vec<usize>) {
        members.iter().for_each(|&member| self.index[member] = self.members.len());
        self.members.push(members);
    }
}
