//! A map for numbered things of which few are present at once, such as lanes and failing messages.
//!
//! Each key has one place in a small table, which takes a third of the time of hashing. It goes in a
//! hash map only if that place is taken.

use std::hash::Hash;

use rustc_hash::FxHashMap;

const PLACES: usize = 512;

pub(crate) trait Key: Copy + Eq + Hash {
    /// A key that is never used.
    const VACANT: Self;

    fn number(self) -> u32;
}

struct Place<K, T> {
    key: K,
    /// How many keys of this place are in the hash map.
    displaced: u32,
    value: T,
}

pub(crate) struct DirectMap<K, T> {
    places: Box<[Place<K, T>; PLACES]>,
    displaced: FxHashMap<K, T>,
}

impl<K: Key, T: Default> Default for DirectMap<K, T> {
    fn default() -> Self {
        let vacant = |_| Place { key: K::VACANT, displaced: 0, value: T::default() };
        Self { places: Box::new(std::array::from_fn(vacant)), displaced: FxHashMap::default() }
    }
}

impl<K: Key, T: Default> DirectMap<K, T> {
    /// The entries that take memory beyond the table's.
    pub fn displaced(&self) -> usize {
        self.displaced.len()
    }

    #[inline(always)]
    pub fn get(&mut self, key: K) -> Option<&mut T> {
        match &mut self.places[place_of(key)] {
            place if place.key == key => Some(&mut place.value),
            place if place.displaced == 0 => None,
            _ => find(&mut self.displaced, key),
        }
    }

    /// The value of a key, which is the default if it had none.
    #[inline(always)]
    pub fn get_or_add(&mut self, key: K) -> &mut T {
        let place = &mut self.places[place_of(key)];
        if place.key != key {
            if place.key != K::VACANT || place.displaced > 0 {
                return find_or_add(&mut self.displaced, place, key);
            }
            place.key = key;
        }
        &mut place.value
    }

    #[inline(always)]
    pub fn remove(&mut self, key: K) -> Option<T> {
        match &mut self.places[place_of(key)] {
            place if place.key == key => {
                place.key = K::VACANT;
                Some(std::mem::take(&mut place.value))
            }
            place if place.displaced == 0 => None,
            place => take(&mut self.displaced, place, key),
        }
    }

    pub fn all(&mut self) -> impl Iterator<Item = (K, &mut T)> {
        let placed = self.places.iter_mut().filter(|place| place.key != K::VACANT);
        let displaced = self.displaced.iter_mut().map(|(&key, value)| (key, value));
        placed.map(|place| (place.key, &mut place.value)).chain(displaced)
    }
}

#[inline(always)]
fn place_of(key: impl Key) -> usize {
    key.number() as usize % PLACES
}

#[inline(never)]
fn find<K: Key, T>(displaced: &mut FxHashMap<K, T>, key: K) -> Option<&mut T> {
    displaced.get_mut(&key)
}

#[inline(never)]
fn find_or_add<'a, K: Key, T: Default>(
    displaced: &'a mut FxHashMap<K, T>,
    place: &'a mut Place<K, T>,
    key: K,
) -> &'a mut T {
    if place.key == K::VACANT && !displaced.contains_key(&key) {
        place.key = key;
        return &mut place.value;
    }
    displaced.entry(key).or_insert_with(|| {
        place.displaced += 1;
        T::default()
    })
}

#[inline(never)]
fn take<K: Key, T>(displaced: &mut FxHashMap<K, T>, place: &mut Place<K, T>, key: K) -> Option<T> {
    displaced.remove(&key).inspect(|_| place.displaced -= 1)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    impl Key for u32 {
        const VACANT: Self = Self::MAX;

        fn number(self) -> u32 {
            self
        }
    }

    #[test]
    fn it_holds_what_a_tree_does_although_keys_share_their_places() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let (mut map, mut model) = (DirectMap::<u32, u32>::default(), BTreeMap::new());
        for step in 0..10_000 {
            let key = rng.random_range(0..3) + 4_096 * rng.random_range(0..4);
            assert_eq!(map.get(key), model.get_mut(&key));
            if rng.random() {
                assert_eq!(map.remove(key), model.remove(&key));
            } else {
                *map.get_or_add(key) += step;
                *model.entry(key).or_default() += step;
            }
            assert_eq!(model, map.all().map(|(key, value)| (key, *value)).collect());
            assert_eq!(map.all().count(), model.len());
        }
    }
}
